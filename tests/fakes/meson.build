# The portable command is tested where there is no GLib, so there the fakes bring their own. It
# has to start before their constructors.
fake_dep = internal_dep
if get_option('portable')
  fake_dep = declare_dependency(dependencies: portable_dep, compile_args: internal_args,
                                link_args: '-Wl,-init=glib_init')
endif

fake = static_library('fake', 'fake.c', dependencies: fake_dep, gnu_symbol_visibility: 'hidden')

# The tests copy these under the real drivers' names.
fakes = []
foreach name, spec : {
  'cuda': ['cuda.c'], 'cuda-old': ['cuda.c', '-DOLD'], 'cudart': ['cudart.c'], 'icd': ['icd.c'],
  'nvml': [['nvml.c', 'nvml-list.c', 'nvml-mig.c', 'nvml-node.c']], 'nvml-old': ['nvml.c', '-DOLD'],
  'vulkan': ['vulkan.c'],
}
  fakes += shared_module(name, spec[0],
    c_args: ['-Wno-missing-prototypes', spec.get(1, [])],
    link_with: fake,
    dependencies: fake_dep,
    gnu_symbol_visibility: 'hidden',
    link_args: '-Wl,-z,nodelete',
    name_prefix: '',
  )
endforeach

fakes += shared_module('cl-loader', 'cl-loader.c', name_prefix: '', dependencies: opencl_headers)
fakes += shared_module('kmsg', 'kmsg.c', name_prefix: '', override_options: 'b_sanitize=none')
fakes += shared_module('suspend', 'suspend.c', name_prefix: '', override_options: 'b_sanitize=none')
fakes += shared_module('wsl', 'wsl.c', name_prefix: '', override_options: 'b_sanitize=none')
drm_headers = dependency('libdrm', include_type: 'system').partial_dependency(compile_args: true)
fakes += shared_module('drm', 'drm.c', name_prefix: '', override_options: 'b_sanitize=none',
                       dependencies: drm_headers)
