# The command, the library and the probe in one file, with GLib and json-c linked in.
portable_dep = declare_dependency(
  sources: generated_headers,
  include_directories: [root_include, include_directories('../../gpudev')],
  compile_args: '-DGPU_PORTABLE',
  dependencies: [dependency('gio-2.0', static: true), dependency('json-c', static: true),
                 reader_deps, system_deps],
)
rename_main = ['-include', meson.current_source_dir() / 'mains.h']

portable_command = static_library('command', cli_sources,
  c_args: [rename_main, '-Dmain=command_main'],
  dependencies: portable_dep,
)

portable_probe = static_library('probe', probe_sources,
  c_args: [rename_main, '-Dmain=probe_main', internal_args],
  dependencies: portable_dep,
)

executable('gpudev', 'main.c', reader_sources, public_sources, private_sources, generated[3],
  generated[4],
  c_args: internal_args,
  link_with: [portable_command, portable_probe],
  dependencies: portable_dep,
  link_args: ['-static-libgcc', '-Wl,--gc-sections', '-s'],
)
