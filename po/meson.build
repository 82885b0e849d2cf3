run_target('gpudev-pot', command: [python, '-B', files('extract.py'), meson.current_source_dir() / 'gpudev.pot'])

# Not i18n.gettext(): its own gpudev-pot cannot read the tables, and wants a list of sources.
foreach line : import('fs').read('LINGUAS').split('\n')
  foreach language : line.split('#')[0].split()
    catalogue = configure_file(
      input: language + '.po',
      output: language + '.mo',
      command: [find_program('msgfmt'), '--check-format', '--output-file', '@OUTPUT@', '@INPUT@'],
    )
    install_data(catalogue, rename: 'gpudev.mo', install_dir: locale_dir / language / 'LC_MESSAGES')
  endforeach
endforeach
