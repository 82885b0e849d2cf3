reader_sources += files('gpu-backend.c', 'gpu-backend-list.c')

subdir('cuda')
subdir('opencl')
subdir('vulkan')
