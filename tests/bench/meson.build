plain = shared_library('bench-plain', 'plain.c', dependencies: gobject_dep)
plain_gir = gnome.generate_gir(plain,
  sources: ['plain.h', 'plain.c'],
  namespace: 'Bench',
  nsversion: '1.0',
  includes: 'GObject-2.0',
  header: 'plain.h',
  extra_args: '--quiet',
)
plain_vapi = gnome.generate_vapi('bench-plain', sources: plain_gir[0], packages: 'gobject-2.0')

executable('bench-floor', 'floor.c', 'bare-nvml.c', dependencies: system_deps)
executable('bench-calls', 'calls.c', link_with: plain, dependencies: gpudev_dep)
executable('bench-reads-vala', 'reads.vala',
  kwargs: vala_program + {'dependencies': [gpudev_dep, vapi, plain_vapi]})
executable('bench-crowd', 'crowd.c')
executable('bench-node', 'node.c', dependencies: gpudev_dep)
executable('bench-node-vala', 'node.vala', kwargs: vala_program)
