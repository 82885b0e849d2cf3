# A project of its own, as yours would be. It uses an installed gpudev or, failing that, a copy in
# subprojects/gpudev.
project('gpudev-examples', 'c', 'vala', meson_version: '>= 1.0')

gpudev = dependency('gpudev-1.0', fallback: 'gpudev')
gio = dependency('gio-2.0')

executable('list-c', 'c/list.c', dependencies: gpudev)
executable('run-kernel', 'c/run-kernel.c', dependencies: [gpudev, dependency('OpenCL')])
executable('list-vala', 'vala/list.vala', dependencies: [gpudev, gio])
executable('pick-vala', 'vala/pick.vala', dependencies: [gpudev, gio])
