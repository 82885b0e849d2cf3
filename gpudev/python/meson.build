if wheel
  # The Python that pip runs. It needs no PyGObject to build.
  gi_python = import('python').find_installation()
else
  # The first python3 on PATH is often a private one, with no PyGObject.
  gi_python = disabler()
  foreach name : get_option('python') != '' ? [get_option('python')] : ['python3', '/usr/bin/python3']
    candidate = import('python').find_installation(name, modules: ['gi'], required: false)
    if candidate.found()
      gi_python = candidate
      break
    endif
  endforeach
endif

# With this folder on PYTHONPATH, PyGObject finds the override without an installation.
python_path = meson.current_source_dir()

# A wheel keeps out of gi/, which is PyGObject's and may be outside the environment.
gi_python.install_sources('gi/overrides/Gpu.py', subdir: wheel ? '_gpudev' : 'gi/overrides',
                          pure: true)

stubs = custom_target('Gpu.pyi',
  input: [gir[0], tables],
  output: 'Gpu.pyi',
  command: [python, '-B', files('stubs.py'), '@INPUT@'],
  env: {'PYTHONPATH': meson.project_source_root() / 'gpudev/record/tables', 'PYTHONUTF8': '1'},
  depend_files: table_model,
  capture: true,
  install: true,
  install_dir: gi_python.get_install_dir(pure: true, subdir: 'gi-stubs/repository'),
)
