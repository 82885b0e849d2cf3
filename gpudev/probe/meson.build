probe = executable('gpudev-probe',
  'program/loop.c', 'program/main.c', 'program/scan.c', 'program/worker.c',
  link_with: readers,
  dependencies: internal_dep,
  install: true,
  install_dir: get_option('libexecdir'),
)
