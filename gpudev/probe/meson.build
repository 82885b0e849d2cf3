probe_sources = files(
  'program/card-thread.c', 'program/guard.c', 'program/loop.c', 'program/main.c', 'program/pool.c',
  'program/keeper.c', 'program/scan.c',
  'program/server.c', 'program/station.c', 'program/worker.c',
)

probe = executable('gpudev-probe', probe_sources,
  link_with: readers,
  dependencies: internal_dep,
  install: true,
  install_dir: probe_dir,
)
