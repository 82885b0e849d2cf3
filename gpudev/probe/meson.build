probe = executable('gpudev-probe',
  'program/drivers.c', 'program/main.c', 'program/supervisor.c', 'program/worker.c',
  link_with: readers,
  dependencies: internal_dep,
  install: true,
  install_dir: get_option('libexecdir'),
)
