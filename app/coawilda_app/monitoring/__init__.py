"""What an operator watches: traffic, click-through and live quality. None of it is model state."""
