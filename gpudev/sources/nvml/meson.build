reader_sources += files(
  'gpu-nvidia-log.c', 'gpu-nvml-health.c',
  'gpu-nvidia-proc.c', 'gpu-nvml.c', 'gpu-nvml-events.c', 'gpu-nvml-facts.c',
  'gpu-nvml-instances.c', 'gpu-nvml-wsl.c',
  'gpu-nvml-processes.c', 'gpu-nvml-queries.c', 'gpu-nvml-rates.c', 'gpu-nvml-source.c',
)
