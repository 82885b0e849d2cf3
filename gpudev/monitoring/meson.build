headers = files('gpu-history.h', 'gpu-monitor.h', 'gpu-process.h', 'gpu-sandbox.h')
install_headers(headers, install_dir: header_dir / 'monitoring')
public_headers += headers

public_sources += files('gpu-history.c', 'gpu-history-series.c', 'gpu-history-text.c')
public_sources += files('gpu-monitor.c', 'gpu-monitor-findings.c', 'gpu-monitor-sample.c')
public_sources += files('gpu-monitor-wakefulness.c', 'gpu-process.c', 'gpu-sandbox.c')
private_sources += files('gpu-head-start.c', 'gpu-monitor-apply.c')
