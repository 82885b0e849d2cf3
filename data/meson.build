install_man('gpudev.1')
install_data('gpudev.bash', rename: 'gpudev',
             install_dir: get_option('datadir') / 'bash-completion/completions')
install_subdir('snapshots', install_dir: get_option('datadir') / 'gpudev')
