from typing import Any, NoReturn

from django.db import models


class ImmutableModel(models.Model):
    """A row that is written once. Only `services.erasure` modifies one, through querysets."""

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"A {self._meta.verbose_name} cannot be changed.")
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(f"A {self._meta.verbose_name} cannot be deleted on its own.")
