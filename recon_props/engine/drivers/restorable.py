"""The parts of the sandbox, and when each one's first state is taken and put back."""

from __future__ import annotations

from abc import ABC, abstractmethod


class Restorable(ABC):
    def __init__(self) -> None:
        #: Is an import still building what each schedule will start from?
        self.building = True
        #: May it have changed since it was last put back?
        self.touched = False
        PARTS.append(self)

    def asked_for(self, at_import: bool) -> None:
        if at_import and not self.building:  # another adapter shares it, and adds to it
            self.put_back()
            self.building = True
        elif self.building and not at_import:
            self.put_back()
        self.touched = True

    def put_back(self) -> None:
        if self.building:
            self.remember()
        elif self.touched or self.differs():
            self.restore()
        self.building = self.touched = False

    def differs(self) -> bool:
        """Has it been changed in a way that we did not see?"""
        return False

    @abstractmethod
    def remember(self) -> None: ...

    @abstractmethod
    def restore(self) -> None: ...


PARTS: list[Restorable] = []
