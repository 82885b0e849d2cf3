headers = files('gpu-advice.h', 'gpu-finding.h')
install_headers(headers, install_dir: header_dir / 'advice')
public_headers += headers

public_sources += files('gpu-finding.c', 'gpu-registry-pick.c')
private_sources += files('gpu-closest.c', 'gpu-requirement.c', 'gpu-rules.c', 'gpu-units.c')
