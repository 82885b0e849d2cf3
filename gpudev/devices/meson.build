headers = files('gpu-device.h', 'gpu-registry.h')
install_headers(headers, install_dir: header_dir / 'devices')
public_headers += headers

public_sources += files(
  'gpu-device.c', 'gpu-device-memory.c', 'gpu-device-refresh.c', 'gpu-key.c',
  'gpu-registry.c', 'gpu-registry-find.c', 'gpu-registry-scan.c',
)
private_sources += files('gpu-driver-object.c', 'gpu-registry-contents.c')
