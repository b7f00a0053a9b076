$(BUILD)/objects/server/faces/gallery_change.o: server/faces/gallery.lua
