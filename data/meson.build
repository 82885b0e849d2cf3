install_man('gpudev.1')
custom_target('completion',
  input: ['gpudev.bash', tables],
  output: 'gpudev',
  command: [python, '-B', files('completion.py'), '@INPUT@'],
  env: {'PYTHONPATH': meson.project_source_root() / 'gpudev/record/tables'},
  depend_files: table_model,
  capture: true,
  install: true,
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
install_subdir('snapshots', install_dir: get_option('datadir') / 'gpudev')
