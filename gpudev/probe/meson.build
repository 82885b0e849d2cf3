probe = executable('gpudev-probe',
  'program/card-thread.c', 'program/loop.c', 'program/main.c', 'program/pool.c', 'program/scan.c',
  'program/server.c', 'program/station.c', 'program/worker.c',
  link_with: readers,
  dependencies: internal_dep,
  install: true,
  install_dir: probe_dir,
  kwargs: wheel_rpath,
)
