reference_config = configure_file(
  input: 'gpudev.toml.in',
  output: 'gpudev.toml',
  configuration: {'VERSION': meson.project_version()},
)

custom_target('reference',
  input: gir[0],
  output: api_name,
  command: [
    find_program('gi-docgen'), 'generate', '--quiet', '--fatal-warnings', '--no-namespace-dir',
    '--config', reference_config, '--output-dir', '@OUTPUT@', '@INPUT@',
  ],
  install: true,
  install_dir: get_option('datadir') / 'doc',
)
