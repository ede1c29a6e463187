"""Tables, the batched writer, the lobby and the export."""
