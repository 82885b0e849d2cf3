include_dir = get_option('includedir') / api_name / 'gpudev'
# A wheel has no headers. The disabler skips install_headers(), here and in the folders below.
header_dir = wheel ? disabler() : include_dir

# A parent's table comes before its subclasses'.
tables = files(
  'record/tables/gpu.enums', 'record/tables/gpu-device.table', 'record/tables/gpu-problem.table',
  'record/tables/gpu-monitor.enums', 'record/tables/gpu-card.table',
  'record/tables/gpu-monitor.table', 'record/tables/gpu-process.table',
  'record/tables/gpu-target.table', 'record/tables/gpu-event.table',
  'record/tables/gpu-finding.table', 'record/tables/gpu-skip.table',
  'record/tables/gpu-report.table',
)

public_headers = files('gpudev.h')
install_headers(public_headers, install_dir: header_dir)
util_headers = files('util/gpu-error.h', 'util/gpu-file.h', 'util/gpu-interrupt.h')
install_headers(util_headers, install_dir: header_dir / 'util')
public_headers += util_headers

# What the command holds too.
plumbing_sources = files(
  'util/gpu-csv.c',
  'util/gpu-json-text.c', 'util/gpu-nearest.c', 'util/gpu-snapshot-limits.c', 'util/gpu-text.c',
)

# The lower layers, which the library and the probe both hold.
reader_sources = plumbing_sources + files(
  'probe/pipe/gpu-codec.c', 'probe/pipe/gpu-pipe.c',
  'record/gpu-problem-record.c', 'record/gpu-record.c', 'record/gpu-table.c',
  'util/gpu-deadline.c', 'util/gpu-library.c', 'util/gpu-lock.c', 'util/gpu-proc.c',
  'util/gpu-proc-walk.c', 'util/gpu-sysfs.c', 'util/gpu-wait.c',
)
reader_deps = []

# These hold the documentation that the scanner reads.
public_sources = files(
  'util/gpu-error.c', 'util/gpu-file.c', 'util/gpu-interrupt.c', 'util/gpu-version.c',
)

private_sources = files(
  'probe/client/gpu-channel.c', 'probe/client/gpu-flatpak.c', 'probe/client/gpu-probe.c',
  'probe/client/gpu-probe-scan.c',
  'probe/client/gpu-keeper.c', 'probe/client/gpu-service.c',
  'record/gpu-format.c', 'record/gpu-json-read.c', 'record/gpu-json-write.c',
  'record/gpu-convert.c', 'record/gpu-record-object.c',
  'util/gpu-hotplug.c', 'util/gpu-intern.c', 'util/gpu-job.c', 'util/gpu-job-join.c', 'util/gpu-listing.c',
  'util/gpu-language.c', 'util/gpu-prefix.c', 'util/gpu-units.c',
)

# Each of these adds to the lists above.
subdir('advice')
subdir('attributes')
subdir('backends')
subdir('cards')
subdir('devices')
subdir('monitoring')
subdir('snapshot')
subdir('sources')

table_model = files('record/tables/model.py')

generated = custom_target('tables',
  input: tables,
  output: ['gpu-enums.h', 'gpu-getters.h', 'gpu-tables-private.h', 'gpu-tables.c', 'gpu-types.c'],
  command: [python, '-B', files('record/tables/generate.py'), '@OUTDIR@', '@INPUT@'],
  depend_files: [table_model, files('record/tables/labels.py')],
  install: not wheel,
  install_dir: [include_dir, include_dir, false, false, false],
)
generated_headers = [generated[0], generated[1], generated[2]]

version_parts = meson.project_version().split('.')
version_header = configure_file(
  input: 'gpu-version.h.in',
  output: 'gpu-version.h',
  configuration: {
    'VERSION': meson.project_version(),
    'MAJOR': version_parts[0], 'MINOR': version_parts[1], 'MICRO': version_parts[2],
  },
  install: not wheel,
  install_dir: include_dir,
)

config = configuration_data()
config.set_quoted('LIBEXECDIR_FROM_LIBDIR', libexecdir_from_libdir)
config.set_quoted('LOCALEDIR_FROM_LIBDIR', localedir_from_libdir)
config.set_quoted('ICD_FOLDER', get_option('icd_folder'))
configure_file(output: 'config.h', configuration: config)

internal_args = ['-DGPUDEV_COMPILATION', '-DG_LOG_DOMAIN="Gpu"']
internal_dep = declare_dependency(
  sources: generated_headers,
  include_directories: [root_include, include_directories('.')],
  compile_args: internal_args,
  dependencies: [gio_dep, json_dep, udev_dep, reader_deps, system_deps],
)

readers = static_library('gpudev-readers', reader_sources, generated[3],
  dependencies: internal_dep,
  gnu_symbol_visibility: 'hidden',
)

# A wheel cannot hold links, so there the library's file has the name that programs ask for.
library_version = wheel ? '0' : '0.@0@.@1@'.format(version_parts[1], version_parts[2])

libgpudev = shared_library(api_name, public_sources, private_sources, generated[4],
  link_with: readers,
  dependencies: internal_dep,
  gnu_symbol_visibility: 'hidden',
  # Its types and its fork handlers stay registered.
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions', '-Wl,--exclude-libs,libgcov.a'],
  version: library_version,
  install: true,
  install_dir: library_dir,
)

if not wheel
  import('pkgconfig').generate(
    name: 'gpudev',
    filebase: api_name,
    description: 'GPUs, what they can do and what they are doing, as GObjects',
    libraries: ['-L${libdir}', '-l' + api_name],
    requires: gio_dep,
    subdirs: api_name,
  )
endif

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
    install_gir: not wheel,
    install_dir_typelib: typelib_dir,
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
