sanitizer = get_option('b_sanitize')
opencl_dep = dependency('OpenCL')

# The library's own objects, for programs that call what it does not export.
whole_dep = declare_dependency(link_with: readers, dependencies: internal_dep)
whole_objects = libgpudev.extract_all_objects(recursive: false)

if sanitizer != 'none' and cc.has_argument('-fsanitize=fuzzer-no-link')
  executable('fuzz', 'fuzz/fuzz.c', objects: whole_objects, dependencies: whole_dep,
             link_args: '-fsanitize=fuzzer')
else
  static_library('fuzz', 'fuzz/fuzz.c', dependencies: whole_dep)
endif

test_programs = [cli, probe]
subdir('fakes')
subdir('c')

# Suite -> files. The slowest come first, since they run side by side.
suites = {'library': ['c']}
if sanitizer != 'thread'
  suites = {'library': ['c', 'loading', 'readings', 'metrics', 'answers', 'identity', 'cli',
                        'monitor_command', 'monitor_screen', 'snapshots', 'saving', 'vulkan',
                        'sleep', 'drivers',
                        'clients', 'random_trees', 'cards', 'abilities', 'kernel_facts']}
endif
if sanitizer == 'none'
  subdir('kernel')
  suites = {'kernel': ['kernel']} + suites
  suites += {'vulkan': ['vulkan_loader']}
  suites += {'headers': ['headers', 'layers'], 'sandbox': ['sandbox'], 'scripts': ['dev', 'completion']}
endif
if scanner.found()
  subdir('bindings')
  suites += {'bindings': ['calls', 'probe', 'limits', 'station', 'lifetimes', 'bindings',
                          'examples', 'advice', 'health', 'health_failures',
                          'node_readings', 'own_loader',
                          'launch', 'bind', 'labels',
                          'occupancy', 'asking', 'python', 'lists', 'jobs', 'holds', 'history',
                          'translation', 'api', 'signals'],
             'nodes': ['instances', 'guests'],
             'gtk': ['gtk_monitor', 'gtk_jobs', 'gtk_guidelines']}
endif
if vapigen.found()
  suites = {'packaging': ['wheel', 'packaging', 'debian', 'released']} + suites
  subdir('bench')
endif

pytest_python = import('python').find_installation(get_option('python') != '' ? get_option('python') : 'python3',
                                                   modules: ['pytest'])
foreach suite, names : suites
  foreach name : names
    test(name, pytest_python,
      args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_@0@.py'.format(name)),
             '--junit-xml', meson.current_build_dir() / name + '.xml'],
      env: {'GPUDEV_BUILD': meson.project_build_root(), 'GPUDEV_SANITIZER': sanitizer,
            'GPUDEV_EMULATED': meson.is_cross_build().to_string()},
      depends: [test_programs, fakes],
      suite: suite,
      timeout: 1500,
    )
  endforeach
endforeach
