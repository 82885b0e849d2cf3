advice_headers = files('gpu-advice.h')
install_headers(advice_headers, install_dir: header_dir / 'advice')
public_headers += advice_headers

public_sources += files('gpu-findings.c', 'gpu-pick.c', 'gpu-topology.c')
public_sources += files('gpu-closest.c', 'gpu-requirement.c', 'gpu-survey.c', 'gpu-units.c')
