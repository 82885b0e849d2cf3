cli = executable('gpudev', 'devices.c', 'diff.c', 'main.c', 'metric-names.c', 'metrics.c', 'monitor.c', 'output.c',
  'overview.c', 'open.c', 'sample.c',
  dependencies: gpudev_dep,
  install: true,
  install_rpath: '$ORIGIN' / libdir_from_bindir,
)
