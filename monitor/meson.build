assert(not wheel, 'The GTK monitor is not a part of the wheel')
assert(scanner.found() and gi_python.found(), 'The GTK monitor needs the Python bindings')

application_id = get_option('application_id')
monitor_dir = get_option('datadir') / 'gpudev/monitor'
icon_dir = get_option('datadir') / 'icons/hicolor/scalable/apps'
schema_dir = get_option('datadir') / 'glib-2.0/schemas'
names = {
  'APPLICATION_ID': application_id,
  'SETTINGS_PATH': '/@0@/'.format(application_id.replace('.', '/')),
  'PYTHON': gi_python.full_path(),
}

schema = configure_file(
  input: 'data/gpudev-monitor.gschema.xml.in',
  output: application_id + '.gschema.xml',
  configuration: names,
)
icon = configure_file(input: 'data/gpudev-monitor.svg', output: application_id + '.svg', copy: true)

# To run it from the build's folder.
custom_target(
  input: schema,
  output: 'gschemas.compiled',
  command: [find_program('glib-compile-schemas'), '--strict', '@OUTDIR@'],
  build_by_default: true,
)
configure_file(
  input: 'data/gpudev-monitor.in',
  output: 'uninstalled.py',
  configuration: names + {'MODULES': meson.current_source_dir(), 'SCHEMAS': '.', 'ICONS': '.'},
)

if not get_option('monitor')
  subdir_done()
endif

install_data(
  'activity.py', 'attribute_list.py', 'card_page.py', 'compat.py', 'computer.py', 'ending.py',
  'exports.py', 'glance.py', 'graph.py', 'history_bar.py', 'main.py', 'menu.py',
  'notice_list.py', 'notices.py', 'overview.py', 'panes.py', 'plot.py', 'process_list.py',
  'shortcuts.py', 'sidebar.py', 'style.css', 'timeline.py', 'topics.py', 'translation.py',
  'values.py', 'visibility.py', 'watch.py', 'widgets.py', 'window.py', 'words.py',
  install_dir: monitor_dir,
)

foreach name, folder : {'MODULES': monitor_dir, 'SCHEMAS': schema_dir, 'ICONS': icon_dir}
  names += {name: run_command(relative_path, prefix / folder, prefix / get_option('bindir'),
                              check: true).stdout()}
endforeach
configure_file(
  input: 'data/gpudev-monitor.in',
  output: 'gpudev-monitor',
  configuration: names,
  install_dir: get_option('bindir'),
  install_mode: 'rwxr-xr-x',
)

import('i18n').merge_file(
  type: 'desktop',
  input: configure_file(input: 'data/gpudev-monitor.desktop.in', output: '@PLAINNAME@',
                        configuration: names),
  output: application_id + '.desktop',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: get_option('datadir') / 'applications',
)
install_data(icon, install_dir: icon_dir)
install_data(schema, install_dir: schema_dir)
install_man('data/gpudev-monitor.1')
gnome.post_install(glib_compile_schemas: true)
