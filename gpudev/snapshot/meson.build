public_sources += files('gpu-registry-capture.c', 'gpu-registry-open.c', 'gpu-registry-save.c')
