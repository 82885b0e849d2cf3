headers = files('gpu-event.h', 'gpu-monitor.h', 'gpu-process.h')
install_headers(headers, install_dir: header_dir / 'monitoring')
public_headers += headers

public_sources += files('gpu-event.c', 'gpu-monitor.c', 'gpu-monitor-sample.c', 'gpu-process.c')
private_sources += files('gpu-monitor-apply.c')
