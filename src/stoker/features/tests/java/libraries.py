"""The few library interfaces whose methods are known, because so many dependencies inherit them."""

from functools import cache

from stoker.features.tests.java.declarations import Class
from stoker.features.tests.java.sources import parse_java, unit_of
from stoker.features.tests.java.types import Type

# Only methods that every version has, and with no overload that a call could mean instead.
_SPRING_DATA = """<T, ID> extends Unlisted {
    <S extends T> S save(S entity); long count(); void delete(T entity);
    java.util.Optional<T> findById(ID id); boolean existsById(ID id); void deleteById(ID id); %s<T> findAll();
}"""
_INTERFACES = {
    "org.springframework.data.repository.CrudRepository": _SPRING_DATA % "Iterable",
    "org.springframework.data.repository.ListCrudRepository": _SPRING_DATA % "java.util.List",
    "org.springframework.data.jpa.repository.JpaRepository": _SPRING_DATA % "java.util.List",
    "org.springframework.data.mongodb.repository.MongoRepository": _SPRING_DATA % "java.util.List",
    "com.baomidou.mybatisplus.core.mapper.BaseMapper": """<T> extends Unlisted {
        int insert(T entity); int updateById(T entity); T selectById(java.io.Serializable id);
    }""",
}


def library_class(type: Type) -> Class | None:
    return _parsed(type.raw) if type.qualified in _INTERFACES else None


@cache
def _parsed(type: Type) -> Class:
    source = f"package {type.package}; public interface {type.name}{_INTERFACES[type.qualified]}"
    return unit_of(parse_java(source)).classes[type.name]
