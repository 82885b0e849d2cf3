assert(not wheel, 'The GTK monitor is not a part of the wheel')
assert(scanner.found() and gi_python.found(), 'The GTK monitor needs the Python bindings')

monitor_dir = get_option('datadir') / 'gpudev/monitor'
install_data(
  'activity.py', 'attribute_list.py', 'card_page.py', 'compat.py', 'computer.py', 'glance.py',
  'graph.py', 'main.py', 'notices.py', 'overview.py', 'plot.py', 'process_list.py', 'sidebar.py',
  'style.css', 'visibility.py', 'watch.py', 'widgets.py', 'window.py', 'window.ui', 'words.py',
  install_dir: monitor_dir,
)

configure_file(
  input: 'data/gpudev-monitor.in',
  output: 'gpudev-monitor',
  configuration: {
    'PYTHON': gi_python.full_path(),
    'MODULES': run_command(relative_path, prefix / monitor_dir, prefix / get_option('bindir'),
                           check: true).stdout(),
  },
  install_dir: get_option('bindir'),
  install_mode: 'rwxr-xr-x',
)

install_data('data/gpudev-monitor.desktop', install_dir: get_option('datadir') / 'applications')
install_data('data/gpudev-monitor.svg',
             install_dir: get_option('datadir') / 'icons/hicolor/scalable/apps')
install_man('data/gpudev-monitor.1')
