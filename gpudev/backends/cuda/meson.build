tables += files('gpu-cuda.enums', 'gpu-cuda-device.table')
reader_sources += files(
  'gpu-cuda-api.c', 'gpu-cuda-backend.c', 'gpu-cuda-chip.c', 'gpu-cuda-derive.c',
  'gpu-cuda-reader.c',
)
public_sources += files('gpu-cuda-device.c', 'gpu-cuda-device-occupancy.c')

headers = files('gpu-cuda-device.h')
public_headers += headers
install_headers(headers, install_dir: header_dir / 'backends/cuda')
