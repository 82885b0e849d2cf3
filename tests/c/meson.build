support = files('support.c')
if sanitizer == 'thread'
  support += files('tsan-glib.c')
else
  static_library('tsan-glib', 'tsan-glib.c', dependencies: gio_dep)
endif

test_programs += executable('puppet', 'puppet.c', dependencies: [gpudev_dep, json_dep, system_deps])
test_programs += executable('test-records', 'test-records.c',
  objects: whole_objects, dependencies: whole_dep)

foreach name, deps : {
  'registry': opencl_dep, 'host': [], 'monitor': dependency('umockdev-1.0'),
}
  test_programs += executable('test-' + name, 'test-@0@.c'.format(name), support,
    dependencies: [gpudev_dep, system_deps, deps],
    export_dynamic: true,
  )
endforeach
