SECTIONS {
  .rom 0xf0000 : { *(.rom) }
  .ram : { *(*data* .text*) }
  /DISCARD/ : { *(.eh_frame .note*) }
}
