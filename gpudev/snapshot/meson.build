public_sources += files('gpu-registry-open.c', 'gpu-registry-save.c')
