add_languages('cpp', native: false)

test_programs += [
  executable('dump-c', 'dump.c', dependencies: gpudev_dep),
  executable('dump-cpp', configure_file(input: 'dump.c', output: 'dump.cpp', copy: true),
             dependencies: gpudev_dep, cpp_args: '-std=c++23'),
  gir[1],
  stubs,
]

if not vapigen.found()
  subdir_done()
endif

add_languages('vala', native: false)

dump_vala = custom_target(
  output: 'dump.vala',
  command: [python, '-B', files('dump_vala.py')],
  depend_files: tables,
  capture: true,
)

# Vala's generated C is not ours to keep free of warnings.
vala_program = {'dependencies': [gpudev_dep, vapi], 'override_options': 'werror=false',
                'c_args': ['-w', '-Wno-incompatible-pointer-types']}
test_programs += [
  executable('dump-vala', dump_vala, kwargs: vala_program),
  executable('bind-vala', 'bind.vala', kwargs: vala_program),
]

gtk_dep = dependency('gtk4', required: false)
if gtk_dep.found()
  test_programs += executable('gtk_bind-vala', 'gtk_bind.vala',
    kwargs: vala_program + {'dependencies': [gpudev_dep, vapi, gtk_dep]})
endif
