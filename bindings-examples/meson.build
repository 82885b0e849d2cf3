# A project of its own, as yours would be. It uses an installed gpudev or, failing that, a copy in
# subprojects/gpudev.
project('gpudev-examples', 'c', 'vala', meson_version: '>= 1.0')

gpudev = dependency('gpudev-1.0', fallback: 'gpudev')

# Vala finds an installed gpudev's bindings by itself.
vapi = gpudev.type_name() == 'internal' ? subproject('gpudev').get_variable('vapi') : []
vala_deps = [gpudev, vapi, dependency('gio-2.0')]

executable('list-c', 'c/list.c', dependencies: gpudev)
executable('run-kernel', 'c/run-kernel.c', dependencies: [gpudev, dependency('OpenCL')])
executable('list-vala', 'vala/list.vala', dependencies: vala_deps)
executable('pick-vala', 'vala/pick.vala', dependencies: vala_deps)
