"""`check`: are the names that the next apply asks for free?"""
