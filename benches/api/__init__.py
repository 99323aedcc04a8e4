"""Times every public function and command on typical and edge-case graphs of several sizes."""
