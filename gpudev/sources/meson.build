reader_sources += files(
  'gpu-card-reader.c', 'gpu-holders.c', 'gpu-owners.c', 'gpu-rates.c', 'gpu-reading.c',
  'gpu-sleep.c', 'gpu-source.c', 'gpu-share.c', 'gpu-wants.c', 'gpu-xid.c',
  'drm/gpu-amd-metrics.c', 'drm/gpu-drm-amd.c', 'drm/gpu-drm-amd-kfd.c', 'drm/gpu-drm-amd-ras.c',
  'gpu-host-memory.c',
  'drm/gpu-drm-access.c',
  'drm/gpu-drm-clients.c', 'drm/gpu-drm-intel.c', 'drm/gpu-drm-nouveau.c',
  'drm/gpu-drm-owner.c', 'drm/gpu-drm-soc.c', 'drm/gpu-drm-source.c', 'drm/gpu-fdinfo.c',
  'hwmon/gpu-hwmon.c', 'hwmon/gpu-hwmon-limits.c',
  'pci/gpu-found-card.c', 'pci/gpu-found-card-display.c', 'pci/gpu-found-card-kind.c',
  'pci/gpu-found-card-link.c', 'pci/gpu-found-card-names.c', 'pci/gpu-found-card-place.c',
  'pci/gpu-found-card-facts.c', 'pci/gpu-nodes.c',
)
subdir('nvml')

# Its headers alone: the few ioctls need nothing of the library.
reader_deps += dependency('libdrm', include_type: 'system').partial_dependency(compile_args: true)
