headers = files('gpu-advice.h', 'gpu-check.h', 'gpu-hold.h')
install_headers(headers, install_dir: header_dir / 'advice')
public_headers += headers

public_sources += files('gpu-registry-check.c')
private_sources += files('gpu-findings.c', 'gpu-rules-links.c', 'gpu-verdict.c')

public_sources += files('gpu-registry-pick.c')
private_sources += files('gpu-closest.c', 'gpu-requirement.c', 'gpu-rules.c')

public_sources += files('gpu-hold.c')
private_sources += files('gpu-claim.c', 'gpu-picker.c')
