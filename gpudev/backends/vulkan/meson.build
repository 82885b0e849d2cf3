tables += files('gpu-vk.answers', 'gpu-vk.enums', 'gpu-vk-device.table')
reader_sources += files(
  'gpu-vk-api.c', 'gpu-vk-backend.c', 'gpu-vk-derive.c', 'gpu-vk-icds.c', 'gpu-vk-lists.c',
  'gpu-vk-manifest.c', 'gpu-vk-members.c', 'gpu-vk-order.c', 'gpu-vk-reader.c',
)
# The headers alone: the loader is opened at run time.
reader_deps += dependency('vulkan', version: '>= 1.3.204').partial_dependency(compile_args: true)
public_sources += files('gpu-vk-device.c')

headers = files('gpu-vk-device.h')
public_headers += headers
install_headers(headers, install_dir: header_dir / 'backends/vulkan')
