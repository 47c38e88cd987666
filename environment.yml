# What heed's build needs, for machines without root. docs/install.md has the commands.
name: heed
channels: [conda-forge, nodefaults]
dependencies:
  - gcc
  - ninja
  - pkg-config
  - blis >=2
  - libarchive
  - libjpeg-turbo
  - libexif
  - graphicsmagick
  - jansson
  - hdf5
  - libmatio
  - libunistring
  - gsl
  - xxhash
  - nettle
  - libcurl
  - cairo
  - giflib
  - zlib
  - gnuplot
  - libhwloc
  - openmpi
  # Named by the pkg-config files of cairo and hwloc
  - expat
  - libxml2-devel
  - xorg-xorgproto
