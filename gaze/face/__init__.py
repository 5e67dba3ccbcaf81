"""Finding a face in a frame, and measuring its eyes."""
