header_dir = get_option('includedir') / api_name / 'gpudev'

# A parent's table comes before its subclasses'.
tables = files(
  'gpu.enums', 'gpu-device.table', 'gpu-problem.table',
  'cuda/gpu-cuda.enums', 'cuda/gpu-cuda-device.table',
  'opencl/gpu-cl.enums', 'opencl/gpu-cl-platform.table', 'opencl/gpu-cl-device.table',
  'monitor/gpu-monitor.enums', 'monitor/gpu-card.table', 'monitor/gpu-monitor.table',
  'monitor/gpu-process.table',
)
table_model = files('tables/model.py')

generated = custom_target('tables',
  input: tables,
  output: ['gpu-enums.h', 'gpu-getters.h', 'gpu-tables-private.h', 'gpu-tables.c', 'gpu-types.c'],
  command: [python, '-B', files('tables/generate.py'), '@OUTDIR@', '@INPUT@'],
  depend_files: table_model,
  install: true,
  install_dir: [header_dir, header_dir, false, false, false],
)
generated_headers = [generated[0], generated[1], generated[2]]

version_header = configure_file(
  input: 'gpu-version.h.in',
  output: 'gpu-version.h',
  configuration: {'VERSION': meson.project_version()},
  install_dir: header_dir,
)

config = configuration_data()
config.set_quoted('LIBEXECDIR_FROM_LIBDIR', libexecdir_from_libdir)
config.set_quoted('ICD_FOLDER', get_option('icd_folder'))
configure_file(output: 'config.h', configuration: config)

public_headers = []
foreach folder, names : {
  '.': ['gpudev.h', 'gpu-attribute-info.h', 'gpu-attributes.h', 'gpu-device.h', 'gpu-error.h',
        'gpu-problem.h', 'gpu-registry.h'],
  'cuda': ['gpu-cuda-device.h'],
  'opencl': ['gpu-cl-device.h', 'gpu-cl-platform.h'],
  'monitor': ['gpu-card.h', 'gpu-card-list.h', 'gpu-monitor.h', 'gpu-process.h'],
}
  foreach name : names
    public_headers += files(folder / name)
    install_headers(folder / name, install_dir: header_dir / folder)
  endforeach
endforeach

# Records and the drivers' readers, which the library and the probe both hold.
reader_sources = files(
  'gpu-driver.c', 'gpu-record.c', 'gpu-sysfs.c', 'gpu-table.c', 'gpu-text.c',
  'cuda/gpu-cuda-api.c', 'cuda/gpu-cuda-derive.c', 'cuda/gpu-cuda-reader.c',
  'opencl/gpu-cl-driver.c', 'opencl/gpu-cl-query.c', 'opencl/gpu-cl-reader.c',
  'probe/gpu-wire.c',
)

# These hold the documentation that the scanner reads.
public_sources = files(
  'gpu-attribute-info.c', 'gpu-attributes.c', 'gpu-device.c', 'gpu-error.c', 'gpu-problem.c',
  'gpu-registry.c', 'gpu-registry-find.c', 'gpu-registry-scan.c', 'gpu-snapshot.c',
  'cuda/gpu-cuda-device.c',
  'opencl/gpu-cl-device.c', 'opencl/gpu-cl-platform.c', 'opencl/gpu-cl-sub-device.c',
  'monitor/gpu-card.c', 'monitor/gpu-card-list.c', 'monitor/gpu-free-memory.c',
  'monitor/gpu-monitor.c', 'monitor/gpu-process.c',
)

private_sources = files(
  'gpu-format.c', 'gpu-instances.c', 'gpu-json-read.c', 'gpu-json-write.c', 'gpu-record-object.c',
  'monitor/gpu-card-names.c', 'monitor/gpu-card-reader.c', 'monitor/gpu-card-sysfs.c',
  'monitor/gpu-drm-clients.c', 'monitor/gpu-drm-source.c', 'monitor/gpu-fdinfo.c',
  'monitor/gpu-hwmon.c', 'monitor/gpu-nvml.c', 'monitor/gpu-nvml-processes.c',
  'monitor/gpu-nvml-source.c', 'monitor/gpu-proc.c', 'monitor/gpu-reading.c',
  'monitor/gpu-sampler.c',
  'probe/gpu-probe-client.c',
)

internal_dep = declare_dependency(
  sources: generated_headers,
  include_directories: [root_include, include_directories('.')],
  compile_args: ['-DGPUDEV_COMPILATION', '-DG_LOG_DOMAIN="Gpu"'],
  dependencies: [gio_dep, json_dep, udev_dep, opencl_dep, system_deps],
)

readers = static_library('gpudev-readers', reader_sources, generated[3],
  dependencies: internal_dep,
  gnu_symbol_visibility: 'hidden',
)

libgpudev = shared_library(api_name, public_sources, private_sources, generated[4],
  link_with: readers,
  dependencies: internal_dep,
  gnu_symbol_visibility: 'hidden',
  # Its types stay registered, and a sampler's thread may outlive the plugin that loaded it.
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions', '-Wl,--exclude-libs,libgcov.a'],
  version: '0.0.0',
  install: true,
)

import('pkgconfig').generate(
  name: 'gpudev',
  filebase: api_name,
  description: 'GPUs, what they can do and what they are doing, as GObjects',
  libraries: ['-L${libdir}', '-l' + api_name],
  requires: gio_dep,
  subdirs: api_name,
)

scanner = find_program('g-ir-scanner', required: get_option('introspection'))
if scanner.found()
  gir = gnome.generate_gir(libgpudev,
    sources: [version_header, public_headers, public_sources, generated[0], generated[1], generated[4]],
    namespace: 'Gpu',
    nsversion: '1.0',
    identifier_prefix: 'Gpu',
    symbol_prefix: 'gpu',
    includes: 'Gio-2.0',
    include_directories: root_include,
    header: 'gpudev/gpudev.h',
    export_packages: api_name,
    extra_args: ['-DGPUDEV_COMPILATION', '--quiet'],
    fatal_warnings: true,
    install: true,
  )
  subdir('python')
endif

vapigen = find_program('vapigen', required: get_option('vapi').require(scanner.found()))
if vapigen.found()
  vapi = gnome.generate_vapi(api_name,
    sources: gir[0],
    packages: 'gio-2.0',
    metadata_dirs: '.',
    install: true,
  )
endif

gpudev_dep = declare_dependency(
  link_with: libgpudev,
  sources: [generated[0], generated[1]],
  include_directories: root_include,
  dependencies: gio_dep,
)
meson.override_dependency(api_name, gpudev_dep)

subdir('probe')
subdir('cli')
