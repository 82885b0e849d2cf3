tables += files('gpu-cl.answers', 'gpu-cl.enums', 'gpu-cl-platform.table', 'gpu-cl-device.table')
reader_sources += files(
  'gpu-cl-backend.c', 'gpu-cl-driver.c', 'gpu-cl-icds.c', 'gpu-cl-loader.c', 'gpu-cl-query.c',
  'gpu-cl-reader.c',
)

# The loader is opened at run time. Older packages of the headers have no pkg-config file.
opencl_headers = dependency('OpenCL-Headers', required: false, include_type: 'system')
cc.has_header('CL/cl_icd.h', dependencies: opencl_headers, required: true)
reader_deps += opencl_headers

public_sources += files('gpu-cl-device.c', 'gpu-cl-device-partition.c', 'gpu-cl-platform.c')

headers = files('gpu-cl-device.h', 'gpu-cl-platform.h')
public_headers += headers
install_headers(headers, install_dir: header_dir / 'backends/opencl')
