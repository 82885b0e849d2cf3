headers = files('gpu-card.h', 'gpu-card-list.h')
install_headers(headers, install_dir: header_dir / 'cards')
public_headers += headers

public_sources += files(
  'gpu-card.c', 'gpu-card-launch.c', 'gpu-card-list.c', 'gpu-card-list-find.c',
  'gpu-card-list-scan.c', 'gpu-card-topology.c', 'gpu-wsl.c',
)
private_sources += files('gpu-card-siblings.c')
