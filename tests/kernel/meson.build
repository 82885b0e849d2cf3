test_programs += executable('watch-cards', 'watch-cards.c', dependencies: gpudev_dep)
