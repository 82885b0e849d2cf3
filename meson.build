project('gpudev', 'c',
  version: '0.3.0',
  meson_version: '>= 0.61',
  default_options: [
    # gnu2x is C23, in the spelling that Meson knows before 1.4.
    'c_std=gnu2x', 'warning_level=2', 'buildtype=debugoptimized', 'pkgconfig.relocatable=true',
  ],
)

api_name = 'gpudev-1.0'
cc = meson.get_compiler('c')
# Clang is for the linter and the fuzzer.
oldest_compiler = cc.get_id() == 'clang' ? '22' : '16'
if cc.version().version_compare('<' + oldest_compiler)
  error('gpudev needs GCC 16 or Clang 22, and this is', cc.get_id(), cc.version() + '.',
        'Name another in CC. After ./dev run, _build-tools/bin/cc is one.')
endif
gnome = import('gnome')
python = find_program('python3')

gobject_dep = dependency('gobject-2.0', version: '>= 2.68')
gio_dep = dependency('gio-2.0', version: '>= 2.68')
json_dep = dependency('json-c', version: '>= 0.14', include_type: 'system')
udev_dep = dependency('libudev')
system_deps = [dependency('threads'), cc.find_library('m')]

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68',
  cc.get_supported_arguments(
    '-Wno-unused-parameter', '-Wno-missing-field-initializers', '-Wmissing-prototypes',
    '-Wshadow', '-Wformat-security', '-Wundef', '-Wvla', '-fno-strict-aliasing',
  ),
  language: 'c',
)

# LD_LIBRARY_PATH comes before a program's own search path. Linkers differ in their default.
add_project_link_arguments('-Wl,--enable-new-dtags', language: 'c')

wheel = get_option('wheel')
if wheel
  # meson-python puts datadir at the environment's root, beside bin. No path to this folder names
  # a version of Python, so one wheel serves them all.
  library_dir = get_option('datadir') / 'lib/gpudev'
  probe_dir = library_dir
  typelib_dir = library_dir
  locale_dir = library_dir / 'locale'
  libexecdir_from_libdir = '.'
  localedir_from_libdir = 'locale'
  # packaging/wheel/backend.py sets the search paths.
  command_rpath = ''
else
  library_dir = get_option('libdir')
  probe_dir = get_option('libexecdir')
  typelib_dir = library_dir / 'girepository-1.0'
  locale_dir = get_option('localedir')

  # The installed parts find each other by relative paths, so a prefix can be moved.
  prefix = get_option('prefix')
  relative_path = [python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]), end="")']
  libexecdir_from_libdir = run_command(relative_path, prefix / probe_dir, prefix / library_dir,
                                       check: true).stdout()
  localedir_from_libdir = run_command(relative_path, prefix / locale_dir, prefix / library_dir,
                                      check: true).stdout()
  libdir_from_bindir = run_command(relative_path, prefix / library_dir,
                                   prefix / get_option('bindir'), check: true).stdout()
  command_rpath = get_option('rpath') ? '$ORIGIN' / libdir_from_bindir : ''
endif

root_include = include_directories('.')

subdir('gpudev')
subdir('po')
subdir(wheel ? 'packaging/wheel' : 'data')

if get_option('portable')
  subdir('packaging/portable')
endif

# With the bindings it can be run uninstalled.
if get_option('monitor') or (scanner.found() and not wheel and gi_python.found())
  subdir('monitor')
endif

if get_option('docs')
  subdir('docs/reference')
endif

if get_option('tests')
  subdir('tests')
elif get_option('portable')
  subdir('tests/fakes')
endif
