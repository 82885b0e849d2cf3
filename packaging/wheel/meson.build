gi_python.install_sources('gpudev.pth', pure: true)
gi_python.install_sources('_gpudev/__init__.py', '_gpudev/parts.py', subdir: '_gpudev', pure: true)

# pip removes only the folders that held a file of ours. A partial py.typed would stop mypy 1.0.
gi_python.install_sources('gpudev.txt', subdir: 'gi-stubs', pure: true)
