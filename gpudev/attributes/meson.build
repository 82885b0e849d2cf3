headers = files('gpu-attribute-info.h', 'gpu-attributes.h', 'gpu-labels.h', 'gpu-lookup.h')
install_headers(headers, install_dir: header_dir / 'attributes')
public_headers += headers

public_sources += files(
  'gpu-attribute-info.c', 'gpu-attributes.c', 'gpu-attributes-bind.c', 'gpu-attributes-values.c',
  'gpu-labels.c', 'gpu-lookup.c',
)
