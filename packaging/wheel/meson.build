gi_python.install_sources('gpudev.pth', pure: true)
gi_python.install_sources('_gpudev/__init__.py', '_gpudev/parts.py', subdir: '_gpudev', pure: true)
