probe = executable('gpudev-probe', 'drivers.c', 'main.c', 'supervisor.c', 'worker.c',
  link_with: readers,
  dependencies: internal_dep,
  install: true,
  install_dir: get_option('libexecdir'),
)
