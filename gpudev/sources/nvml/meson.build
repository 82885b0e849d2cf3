reader_sources += files(
  'gpu-nvidia-proc.c', 'gpu-nvml.c', 'gpu-nvml-processes.c', 'gpu-nvml-source.c',
)
